"""The core of Remembot. Every module is internal: the public interface is the command line and the settings."""
