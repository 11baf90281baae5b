name: dwhc
description: Installs dwhc and DuckDB, checks and tests a warehouse, and says what a pull request would deploy.

inputs:
  project:
    description: The folder that holds dwhc.yaml.
    default: .
  test:
    description: Whether to run the definitions' tests.
    default: "true"
  base:
    description: The git revision to compare with in the job's summary; empty for no comparison.
    default: ${{ github.event.pull_request.base.sha }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* pyproject.toml src -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/dwhc-wheel
        key: dwhc-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        RUSTUP_TOOLCHAIN=stable python -m pip wheel --no-deps --wheel-dir "$RUNNER_TEMP/dwhc-wheel" "$GITHUB_ACTION_PATH"

    - shell: bash
      run: pipx install "$RUNNER_TEMP"/dwhc-wheel/*.whl

    - shell: bash
      env:
        PROJECT: ${{ inputs.project }}
      run: dwhc check --format github -- "$PROJECT"

    - if: inputs.test == 'true'
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
      run: dwhc test -- "$PROJECT"

    - if: inputs.base != ''
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
        BASE: ${{ inputs.base }}
      run: |
        git rev-parse --quiet --verify "$BASE^{commit}" >/dev/null || git fetch --depth 1 -- origin "$BASE"
        dwhc diff --format markdown -- "$BASE" "$PROJECT" >>"$GITHUB_STEP_SUMMARY"
