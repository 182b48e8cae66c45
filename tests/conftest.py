import os

import hypothesis

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

_SEEDED = {
    "derandomize": True,
    "database": None,
    "deadline": None,
    "suppress_health_check": list(hypothesis.HealthCheck),
}
hypothesis.settings.register_profile("quick", max_examples=40, **_SEEDED)
hypothesis.settings.register_profile("long", max_examples=3000, **_SEEDED)
hypothesis.settings.load_profile("quick")
