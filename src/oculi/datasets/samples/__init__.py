"""Small synthetic sets for trying every command. They are drawings, and no evidence about real eyes."""
