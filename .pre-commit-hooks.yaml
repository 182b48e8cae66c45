- id: irdump-verify
  name: verify TensorFlow models
  description: Fails if a model would not load, when its graph, its checkpoint or one of its assets changes.
  entry: irdump precommit
  language: python
  files: |
    (?x)
    \.(pb|pbtxt|meta|index|data-\d{5}-of-\d{5})$
    | (^|/)checkpoint$
    | (^|/)(variables|assets|assets\.extra)/
  # One process sees all of a model's files, and so checks it once.
  require_serial: true

# pre-commit passes no deleted file, so this hook asks git for them. It cannot then heed `files` or `exclude`, which
# is why it is not a part of the first hook.
- id: irdump-verify-deleted
  name: verify TensorFlow models that lost a file
  description: Fails if a model would not load, when one of its files is deleted or moved away.
  entry: irdump precommit --deleted
  language: python
  pass_filenames: false
  always_run: true
