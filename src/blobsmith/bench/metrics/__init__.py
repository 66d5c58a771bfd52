"""The measures. Each says what model it uses, and what it compares with what."""
