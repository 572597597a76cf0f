"""Small synthetic sets for trying every command. They are no evidence about real eyes."""
