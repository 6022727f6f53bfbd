"""From episodes to fitness, and from fitness to the next generation: evaluators, loops and toolboxes."""
