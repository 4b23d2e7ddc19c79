"""What is going on now: the scene, the service that keeps it current, and the authority that checks it."""
