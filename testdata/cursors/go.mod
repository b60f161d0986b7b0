module example.com/cursors

go 1.26.0
