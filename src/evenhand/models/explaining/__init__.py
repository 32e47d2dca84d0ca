"""The columns that most lowered each person's score."""
