"""What every other package uses: errors, records, run statistics, URLs and globs."""
