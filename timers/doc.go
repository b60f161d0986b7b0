// Package timers runs many one-shot and periodic timers from one [Manager].
//
// By default a Manager keeps an ordered queue: deadlines are exact, and
// starting or stopping a timer takes O(log n). With [Wheel] it keeps a
// hierarchical hashed wheel: starting and stopping take O(1), and a timer
// fires up to two ticks late. On neither does a timer ever fire early.
//
// Callbacks run one at a time, in deadline order (by tick, on the wheel), with
// no lock held. A callback may start, stop or reset any timer, or close the
// Manager. A slow callback delays the others, unless an [Executor] runs them.
//
// A Manager holds no goroutine while nothing is due. With [Manual] it never
// starts one, and the caller runs the callbacks through [Manager.Poll].
//
// All methods are safe for concurrent use. A Manager made inside a
// [testing/synctest] bubble follows the bubble's clock, and like a
// [time.Timer] must be used only on the side of the bubble where it was made.
package timers
