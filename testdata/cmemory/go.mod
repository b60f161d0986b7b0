module example.com/cmemory

go 1.26
