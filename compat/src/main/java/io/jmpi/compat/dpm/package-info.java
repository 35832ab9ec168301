/**
 * Dynamic process management: spawning, ports, published names, and the jobs that join one world to another. Of this
 * module it uses {@code base} and {@code comm}.
 */
package io.jmpi.compat.dpm;
