package io.jmpi.sys;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Has HotSpot compile a method once, and call it from everywhere else.
 *
 * <p>All the layers of a call get hot at the same moment. C2 then compiles each of them, and inlines all those below it
 * each time. That costs a young job most of a second, on cores that its ranks need. A call costs about a nanosecond.
 *
 * <p>HotSpot honours its own annotation of this name only within the JDK, and jmpi cannot choose the options of a JVM
 * that embeds it. So the build runs {@code MethodPadder}, which fills each marked method with {@code nop}s until it is
 * too long to be inlined. Classes that are built without that step behave the same, and only warm up more slowly.
 *
 * <p>An object that is passed to such a method, or returned from it, is always allocated.
 */
@Target(ElementType.METHOD)
public @interface DontInline {}
