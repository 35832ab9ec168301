package io.jmpi.launcher.base;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/**
 * The Java agent of a JVM that a script starts, which may be of any version. In a recent one it starts {@link
 * RankAgent}. An old one may be running some tool that has nothing to do with the job, so it is refused only once it
 * meets code that it cannot run.
 *
 * <p>A copy of this class is marked as code for Java 11, so it must use no later feature and have no nested class.
 */
public final class ScriptAgent implements ClassFileTransformer {
    public static final int OLDEST_JAVA = 25;

    private static final int CLASS_VERSION_OF_JAVA_0 = 44;
    private static final int MAJOR_VERSION_OFFSET = 7;

    private final String crashFile;

    private ScriptAgent(String crashFile) {
        this.crashFile = crashFile;
    }

    /** Takes the argument of {@link RankAgent}, which ends with the crash file. */
    public static void premain(String argument, Instrumentation instrumentation) throws ClassNotFoundException {
        if (Runtime.version().feature() >= OLDEST_JAVA) {
            RankAgent.premain(argument);
            RankAgent.hideFromChildren(argument);
            return;
        }
        ScriptAgent agent = new ScriptAgent(argument.split(",", 3)[2]);
        // A source file would be compiled against jmpi's classes, with a page of errors.
        if (System.getProperty("sun.java.command", "").startsWith("jdk.compiler/")) {
            agent.refuse();
        }
        instrumentation.addTransformer(agent);
    }

    @Override
    @SuppressWarnings("ReturnMissingNullable")
    public byte @Nullable [] transform(
            ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (bytes[MAJOR_VERSION_OFFSET]
                > CLASS_VERSION_OF_JAVA_0 + Runtime.version().feature()) {
            refuse();
        }
        return null;
    }

    /** Leaves a {@link Crash} without a trace, which the launcher shows once for all ranks. */
    private void refuse() {
        String cause = "was started by Java " + Runtime.version().feature() + " of " + System.getProperty("java.home")
                + ", but jmpi needs Java 25 or later; have the script run a newer java\n";
        try {
            Files.writeString(Path.of(crashFile), cause);
        } catch (IOException e) {
            System.err.print(cause);
        }
        Runtime.getRuntime().halt(LaunchException.EXIT_CODE);
    }
}
