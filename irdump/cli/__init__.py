"""Arguments, exit statuses and terminal output."""
