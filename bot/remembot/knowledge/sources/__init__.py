"""Where documents come from: uploads, and the operator's sources, each kind of which has a `Connector`."""
