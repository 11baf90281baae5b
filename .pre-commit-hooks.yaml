# For a project below the repository's root, give its folder in `args`.
- id: dwhc-check
  name: dwhc check
  description: Reports the mistakes in the warehouse's definitions.
  entry: dwhc check
  language: python
  pass_filenames: false
  files: \.(ya?ml|sql)$

- id: dwhc-build-check
  name: dwhc build --check
  description: Fails if the committed scripts are not those that the definitions give.
  entry: dwhc build --check
  language: python
  pass_filenames: false
  files: \.(ya?ml|sql|json)$

- id: dwhc-test
  name: dwhc test
  description: Runs the definitions' tests on DuckDB.
  entry: dwhc test
  language: python
  pass_filenames: false
  files: \.(ya?ml|sql)$
