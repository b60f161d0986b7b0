//go:build refleak && !purego

package main

const walk, walkTarget = "", ">= 7x, aim 10x"
