"""The meters' intervals and each stage's tally in, the account that `etd check` prints out.

`findings` looks at the intervals, and `account` puts everything together as a `Quality`.
"""
