"""How a job runs: `dependencies` finds its layers, `tasks` orders them, `tensor_store` keeps results."""
