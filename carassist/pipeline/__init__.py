"""The session and the voice loop, which connect typed text and audio to the dialogue engine.

`session` imports no audio or speech library, so the text-only commands start without them.
"""
