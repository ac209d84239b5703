<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
 <testsuite name="kernelgate" tests="7" failures="2" errors="0" skipped="0">
  <properties><property name="exit_status" value="1"/></properties>
  <testcase classname="kernelgate" name="kernel/relax" time="0.007479533">
   <failure message="slower: +9.58% is beyond its margin of 1%">slower: +9.58% is beyond its margin of 1%
6.825 ms → 7.480 ms, +9.58% [+9.58%, +9.59%]
kernel relax: 6.825 ms -&gt; 7.480 ms, with the same code and launch, so look at its arguments, its data and what runs before it
rerun: kernelgate regress --build &apos;nvcc -O3 -arch=native program.cu -o program&apos; --trace ./program --filter kernel/relax
</failure>
  </testcase>
  <testcase classname="kernelgate" name="total" time="0.014741588">
   <failure message="slower: +4.64% is beyond its margin of 1%">slower: +4.64% is beyond its margin of 1%
14.09 ms → 14.74 ms, +4.64% [+4.63%, +4.64%]
kernel relax: 6.825 ms -&gt; 7.480 ms, with the same code and launch, so look at its arguments, its data and what runs before it
rerun: kernelgate regress --build &apos;nvcc -O3 -arch=native program.cu -o program&apos; --trace ./program --filter total
</failure>
  </testcase>
  <testcase classname="kernelgate" name="kernel/wave&lt;4&gt;" time="0.005482214">
   <system-out>same
5.482 ms → 5.482 ms, +0.00% [-0.01%, +0.00%]
</system-out>
  </testcase>
  <testcase classname="kernelgate" name="kernel/blur" time="0.001236248">
   <system-out>same
1.236 ms → 1.236 ms, +0.00% [-0.04%, +0.07%]
</system-out>
  </testcase>
  <testcase classname="kernelgate" name="kernel/add" time="0.000543675">
   <system-out>same
544.4 µs → 543.7 µs, -0.13% [-0.25%, +0.01%]
</system-out>
  </testcase>
  <testcase classname="kernelgate" name="copies/to_device" time="0.002337900">
   <system-out>same: the machine is not as it was for the base, so only a slowdown of 100% is ruled out
2.309 ms → 2.338 ms, -1.10% [-7.23%, +7.46%]
</system-out>
  </testcase>
  <testcase classname="kernelgate" name="copies/to_host" time="0.001515965">
   <system-out>same: the machine is not as it was for the base, so only a slowdown of 100% is ruled out
1.544 ms → 1.516 ms, -2.58% [-5.82%, +0.64%]
</system-out>
  </testcase>
  <system-out>Slower: 2 of 7 cases (2 slower, 5 same).</system-out>
 </testsuite>
</testsuites>
