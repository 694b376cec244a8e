# What a poll would have found. Any other order is an update.
changes:
  4801: insert
  4803: delete
