SELECT TOP (0) * INTO {{ twin.name.qualified }} FROM {{ table.name.qualified }};
