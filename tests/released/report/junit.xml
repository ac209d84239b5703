<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
 <testsuite name="kernelgate" tests="3" failures="0" errors="0" skipped="1">
  <properties><property name="exit_status" value="0"/></properties>
  <testcase classname="kernelgate" name="transfer/pageable" time="0.000980668">
   <skipped message="unresolved: it is host-bound, and the base is from another host; `make regress BASE=REV` judges it">unresolved: it is host-bound, and the base is from another host; `make regress BASE=REV` judges it
2.592 ms → 980.7 µs, -61.9% [-64.8%, -59.5%]
its compiled code did not change
memory bandwidth 2996 -&gt; 3020 GB/s, host speed 1926 -&gt; 2965 MB/s, rounds scatter by 11.9%
phase &apos;upload&apos; moved most: 1.624 ms -&gt; 494.7 µs
</skipped>
  </testcase>
  <testcase classname="kernelgate" name="sobel/tiled" time="0.000493408">
   <system-out>same
493.4 µs → 493.4 µs, +0.04% [-0.03%, +0.12%]
</system-out>
  </testcase>
  <testcase classname="kernelgate" name="fstat/zero_padded" time="0.000537152">
   <system-out>same
539.5 µs → 537.2 µs, -0.47% [-0.61%, -0.35%]
</system-out>
  </testcase>
  <system-out>Passed: 2 of 3 cases judged (1 unresolved, 2 same).</system-out>
 </testsuite>
</testsuites>
