module github.com/refleak/refleak/bench

go 1.26.0

require github.com/refleak/refleak v0.0.0

replace github.com/refleak/refleak => ../
