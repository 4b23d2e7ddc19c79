"""What sessions did: from this machine's index alone, or together with the team's."""
