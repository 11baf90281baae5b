name: <name>
dialect: <dialect> # the types and the SQL under definitions/ are written in it
targets: [<targets>] # what `dwhc check` and `dwhc build` cover
