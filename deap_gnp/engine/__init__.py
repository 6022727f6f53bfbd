"""The one graph walk and Sarsa update, and its drivers. Nothing here knows DEAP or any particular problem."""
