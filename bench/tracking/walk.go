//go:build refleak && !purego

package main

const walk, walkTarget = "", ">= 8x, aim 10x"
