"""The Jinja templates, styles and script of the report, shipped as `evalreport_templates`."""
