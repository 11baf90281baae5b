"""Runs dwhc beside dbt and SQLMesh, checks that their results agree, and prints ratios."""
