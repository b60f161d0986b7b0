//go:build refleak && purego

package main

const walk, walkTarget = ", portable walk", ">= 1x"
