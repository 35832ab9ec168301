package io.jmpi.runtime.diagnosis;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A thread's stack, for a hang report.
 *
 * @param frames one on each line, the innermost first
 */
public record ThreadStack(String thread, String frames) {
    /** The most that a rank sends. */
    public static final int MAX_STACKS = 32;

    public static final int MAX_TOTAL_CHARS = 32_000;

    private static final int MAX_NAME_CHARS = 100;

    /** This keeps one deep recursion from crowding out the other threads. */
    private static final int MAX_CHARS = MAX_TOTAL_CHARS / 2;

    /** The distinct stacks of these threads, in their order. A last entry counts those that do not fit. */
    public static List<ThreadStack> of(Collection<Thread> threads) {
        List<ThreadStack> stacks = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        int room = MAX_TOTAL_CHARS;
        int omitted = 0;
        for (Thread thread : threads) {
            String frames = format(thread.getStackTrace());
            if (frames.isEmpty() || !seen.add(frames)) {
                continue;
            }
            if (frames.length() <= room && stacks.size() < MAX_STACKS - 1) {
                String name = thread.getName().isEmpty() ? "#" + thread.threadId() : thread.getName();
                stacks.add(new ThreadStack(name.substring(0, Math.min(name.length(), MAX_NAME_CHARS)), frames));
                room -= frames.length();
            } else {
                omitted++;
            }
        }
        if (omitted > 0) {
            stacks.add(new ThreadStack("", "(" + omitted + " more stacks are left out)"));
        }
        return stacks;
    }

    /** A stack that is too long keeps both of its ends. */
    static String format(StackTraceElement[] stack) {
        List<String> lines = new ArrayList<>();
        for (StackTraceElement frame : stack) {
            lines.add(CallSite.lineOf(frame));
        }
        String text = String.join("\n", lines);
        if (text.length() <= MAX_CHARS) {
            return text;
        }
        int headEnd = text.lastIndexOf('\n', MAX_CHARS / 2 - MAX_NAME_CHARS) + 1;
        int tailStart = text.indexOf('\n', text.length() - MAX_CHARS / 2);
        return text.substring(0, headEnd) + "(frames are left out here)"
                + (tailStart < 0 ? "" : text.substring(tailStart));
    }
}
