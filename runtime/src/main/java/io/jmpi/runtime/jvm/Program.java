package io.jmpi.runtime.jvm;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;

/**
 * A command line of {@code java}, as the user gave it.
 *
 * @param java the executable
 * @param jvmOptions each with its value in the same string
 * @param target the main class, or whatever else the form calls for
 */
public record Program(
        String java, List<String> jvmOptions, String classPath, Form form, String target, List<String> arguments) {
    /** Whether a word of a command line names a {@code java}. */
    public static boolean isJava(String word) {
        return word.equals("java") || word.endsWith("/java");
    }

    /** Whether an argument of {@code java} ends its options. All later arguments are passed on as they are. */
    public static boolean isTarget(String arg) {
        return !arg.startsWith("-") || formOf(arg) == Form.MODULE || formOf(arg) == Form.VERBATIM;
    }

    /**
     * Reads the arguments of {@code java}. The bare word {@code java} stands for this JVM's executable, since the one
     * on {@code PATH} may be too old.
     *
     * @throws IllegalArgumentException if they name no program, or an option lacks its value
     */
    public static Program parse(String java, List<String> args, String defaultClassPath) {
        Deque<String> rest = new ArrayDeque<>(args);
        List<String> options = new ArrayList<>();
        String classPath = defaultClassPath;
        boolean jar = false;
        while (!rest.isEmpty() && !isTarget(rest.element())) {
            String option = JvmOptions.take(rest.remove(), rest);
            if (option.equals("-jar")) {
                jar = true;
            } else if (JvmOptions.setsClassPath(option)) {
                classPath = option.substring(option.indexOf('=') + 1);
            } else {
                options.add(option);
            }
        }
        if (rest.isEmpty()) {
            throw new IllegalArgumentException("the arguments of java name no main class, jar, module or source file");
        }
        String target = rest.remove();
        String executable = java.equals("java") ? JvmCommand.java() : java;
        return new Program(executable, options, classPath, jar ? Form.JAR : formOf(target), target, List.copyOf(rest));
    }

    /** For the form {@code JAR}: the {@code Main-Class} of the manifest, or null. */
    public @Nullable String mainClassOfJar(Path directory) throws IOException {
        try (JarFile jar = new JarFile(directory.resolve(target).toFile())) {
            Manifest manifest = jar.getManifest();
            return manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
        }
    }

    public Program withOptions(List<String> otherOptions) {
        return new Program(java, otherOptions, classPath, form, target, arguments);
    }

    public Program withClassPath(String otherClassPath) {
        return new Program(java, jvmOptions, otherClassPath, form, target, arguments);
    }

    public Program withMainClass(String mainClass) {
        return new Program(java, jvmOptions, classPath, Form.CLASS, mainClass, arguments);
    }

    private static Form formOf(String target) {
        if (target.equals("-m") || target.equals("--module") || target.startsWith("--module=")) {
            return Form.MODULE;
        }
        if (target.startsWith("@") || target.equals("--source") || target.startsWith("--source=")) {
            return Form.VERBATIM;
        }
        return target.endsWith(".java") ? Form.SOURCE : Form.CLASS;
    }

    /** What the target is. */
    public enum Form {
        CLASS,
        JAR,
        SOURCE,
        /** The option that names the main module, such as {@code -m}. */
        MODULE,
        /** The first of some arguments that only {@code java} interprets: {@code --source}, an @file. */
        VERBATIM,
        /** Any program other than {@code java}. The options and the class path are for the JVM that it may start. */
        EXECUTABLE
    }
}
