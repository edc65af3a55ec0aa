/* The figures that some options make a job report. They travel, and are named, as captures are. */
#pragma once

#define FOUND_STEADY "capture.steady" /* 1 or 0; the next three are absent with 0 */
#define FOUND_STEADY_AFTER "capture.steady_after_ns"
#define FOUND_STEADY_IOPS "capture.steady_iops"
#define FOUND_STEADY_RATE "capture.steady_bytes_per_s"
#define FOUND_DEPTH "capture.depth" /* that meets latency_target; 0 if none does */
#define FOUND_ERRORS "capture.errors"
