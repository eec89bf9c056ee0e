"""Scene authoring: the Scenes menu, its dialogs and the thumbnail list."""
