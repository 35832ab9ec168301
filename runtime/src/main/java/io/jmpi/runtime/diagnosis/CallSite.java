package io.jmpi.runtime.diagnosis;

import java.util.regex.Pattern;

/** Finds the line of the user's program on a thread's stack. */
public final class CallSite {
    private static final Pattern LIBRARY = Pattern.compile(
            "(java|jdk|sun|mpi)\\..*|io\\.jmpi\\.([^.]*|(sys|accelerator|ofi|btl|mtl|runtime|compat|train)\\..*)");

    private CallSite() {}

    /** Whether a frame is of the JDK's own code. */
    public static boolean isJdk(StackTraceElement frame) {
        String name = frame.getClassName();
        return name.startsWith("java.") || name.startsWith("jdk.") || name.startsWith("sun.");
    }

    /** As in {@code at com.acme.Main.step(Main.java:12)}, which an IDE turns into a link. */
    public static String of(Thread thread) {
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (!LIBRARY.matcher(frame.getClassName()).matches()) {
                return lineOf(frame);
            }
        }
        return "on the thread \"" + thread.getName() + (thread.isAlive() ? "\"" : "\", which has ended");
    }

    /** Leaves out the frame's class loader and module. */
    static String lineOf(StackTraceElement frame) {
        return "at "
                + new StackTraceElement(
                        frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber());
    }
}
