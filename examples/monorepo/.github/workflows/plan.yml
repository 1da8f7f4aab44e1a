name: Plan
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    # The runner has terragrunt, tofu or terraform, gh and tfpipe.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4

      - name: Plan every stack
        id: plan
        working-directory: live
        run: |
          mkdir -p "$RUNNER_TEMP/plans"
          terragrunt run --all --non-interactive \
            --out-dir "$RUNNER_TEMP/plans" --report-file "$RUNNER_TEMP/units.json" -- plan

      # Each step from here on also runs after a failure, and any failure fails the job.
      - name: Check the rules
        if: ${{ !cancelled() }}
        run: tfplan-check --expect "$RUNNER_TEMP/units.json" --format github "$RUNNER_TEMP/plans"

      - name: Write the comment
        if: ${{ !cancelled() }}
        env:
          PLANNING: ${{ steps.plan.outcome }}
        run: |
          # A syntax error stops Terragrunt before it has any stack to report as failed.
          if [ "$PLANNING" != success ]; then
            printf '**Planning failed.** See the log of the job.\n\n'
          fi > "$RUNNER_TEMP/comment.md"
          tfplan-view --rules tfpipe.toml --expect "$RUNNER_TEMP/units.json" \
            --markdown - "$RUNNER_TEMP/plans" >> "$RUNNER_TEMP/comment.md"

      - name: Post the comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
