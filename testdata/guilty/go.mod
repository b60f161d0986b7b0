module example.com/guilty

go 1.26
