package io.jmpi.launcher.program;

import java.util.List;
import java.util.Set;

/** Recognises the options of {@code java}, so that they can stand among the launcher's own. */
public final class JvmOptions {
    private static final Set<String> CLASS_PATH = Set.of("-cp", "-classpath", "--class-path");

    /** The options that javac needs as well. */
    private static final Set<String> MODULE_SYSTEM = Set.of(
            "-p",
            "--module-path",
            "--upgrade-module-path",
            "--add-modules",
            "--add-exports",
            "--add-reads",
            "--limit-modules",
            "--patch-module");

    private static final Set<String> OTHERS_WITH_VALUE = Set.of("--add-opens", "--enable-native-access");

    private static final Set<String> OTHERS = Set.of(
            "-ea",
            "-da",
            "-esa",
            "-dsa",
            "-enableassertions",
            "-disableassertions",
            "-enablesystemassertions",
            "-disablesystemassertions",
            "-agentlib",
            "-agentpath",
            "-javaagent",
            "-server",
            "-verbose",
            "--enable-preview",
            "--finalization",
            "--illegal-native-access",
            "--sun-misc-unsafe-memory-access");

    private JvmOptions() {}

    public static boolean isOne(String arg) {
        return arg.startsWith("-D") || arg.startsWith("-X") || OTHERS.contains(name(arg)) || takesValue(name(arg));
    }

    /** Whether the next argument is the value of {@code arg}. */
    public static boolean takesValue(String arg) {
        return CLASS_PATH.contains(arg) || MODULE_SYSTEM.contains(arg) || OTHERS_WITH_VALUE.contains(arg);
    }

    public static boolean setsClassPath(String arg) {
        return CLASS_PATH.contains(name(arg));
    }

    static boolean shapesModules(String arg) {
        return MODULE_SYSTEM.contains(name(arg));
    }

    /** Joins an option and its value into one argument. Only the long names allow that. */
    public static String join(String option, String value) {
        String longName = option.equals("-p") ? "--module-path" : setsClassPath(option) ? "--class-path" : option;
        return longName + "=" + value;
    }

    public static String value(String joined) {
        return joined.substring(joined.indexOf('=') + 1);
    }

    /** Whether the JVM may find classes in places other than the class path. */
    static boolean extendClassSearch(List<String> options) {
        for (String option : options) {
            if (shapesModules(option)
                    || option.startsWith("-javaagent")
                    || option.startsWith("-Xbootclasspath")
                    || option.startsWith("-Djava.system.class.loader")) {
                return true;
            }
        }
        return false;
    }

    private static String name(String arg) {
        int end = arg.indexOf(arg.startsWith("--") ? '=' : ':');
        return end < 0 ? arg : arg.substring(0, end);
    }
}
