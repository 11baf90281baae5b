# Checks and tests a dwhc project in every pull request, and publishes its scripts for a release to deploy.
# Set the pipeline variable dwhcPackage to what pip installs dwhc from: a wheel's URL, or git+URL@COMMIT.
trigger: [main]

pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
    fetchDepth: 2

  - bash: pipx install "$DWHCPACKAGE"
    displayName: Install dwhc and DuckDB

  - bash: dwhc check --format short
    displayName: Check

  - bash: dwhc test --junit "$AGENT_TEMPDIRECTORY/dwhc.xml"
    displayName: Test

  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFiles: $(Agent.TempDirectory)/dwhc.xml

  # A pull request is built as a merge, whose first parent is the branch that it goes into.
  - bash: |
      status=0
      dwhc diff HEAD^ --format markdown >"$AGENT_TEMPDIRECTORY/Deployment.md" || status=$?
      echo "##vso[task.uploadsummary]$AGENT_TEMPDIRECTORY/Deployment.md"
      exit $status
    displayName: Say what would be deployed
    condition: and(succeeded(), eq(variables['Build.Reason'], 'PullRequest'))

  - bash: dwhc build --out "$BUILD_ARTIFACTSTAGINGDIRECTORY"
    displayName: Build

  - publish: $(Build.ArtifactStagingDirectory)
    artifact: scripts
