- id: probemark
  name: probemark
  description: Runs the staged edits beside the last commit, and stops the commit if a witness or a signature breaks.
  entry: probemark check --staged
  args: [--fail-on, witness]
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
