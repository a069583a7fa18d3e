"""What the menus do. Each module holds one group of commands and declares its own actions."""
