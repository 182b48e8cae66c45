- id: irdump-verify
  name: verify TensorFlow graphs
  description: Fails if a graph that is being committed would not load.
  entry: irdump verify
  language: python
  files: \.(pb|pbtxt|meta)$
  exclude: (^|/)(fingerprint|keras_metadata|saved_model_debug_info)\.pb$
