"""From proposals to contacts, outlined and measured by their labels."""
