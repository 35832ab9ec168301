/**
 * Checks the program that ranks are to run, compiles it if it is a source file, lists the files to preload, and finds
 * jmpi's jars. It uses {@code launcher.base} and {@code runtime.jvm}.
 */
package io.jmpi.launcher.program;
