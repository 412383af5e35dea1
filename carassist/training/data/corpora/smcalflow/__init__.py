"""SMCalFlow: calendar, weather and place dialogues, annotated with programs in Lispress."""
