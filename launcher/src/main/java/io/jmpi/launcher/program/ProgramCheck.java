package io.jmpi.launcher.program;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.base.ScriptAgent;
import io.jmpi.runtime.jvm.JvmOptions;
import io.jmpi.runtime.jvm.Program;
import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reports a missing program once, before any rank starts. */
public final class ProgramCheck {
    /** Up to Java 8, the number of a release followed "1.". */
    private static final Pattern VERSION = Pattern.compile("\"(?:1\\.)?(\\d{1,4})");

    private ProgramCheck() {}

    public static void check(AppContext app) {
        Program program = app.program();
        Path directory = app.directory();
        if (!Files.isDirectory(directory)) {
            throw new LaunchException("there is no folder " + directory + "; create it, or change --wdir");
        }
        if (program.form() == Program.Form.EXECUTABLE) {
            Executables.check(program.target(), app);
            return;
        }
        Path java = directory.resolve(program.java());
        if (!app.wrapper().isEmpty()) {
            // The wrapper may enter a container that has the files, or change the directory.
            Executables.check(app.wrapper().getFirst(), app);
            checkVersion(java);
            return;
        }
        if (!Files.isExecutable(java)) {
            throw new LaunchException("cannot run " + program.java() + "; write just java to use jmpirun's own");
        }
        checkVersion(java);
        try {
            if (program.form() == Program.Form.JAR) {
                checkJar(program, directory);
            } else if (program.form() == Program.Form.CLASS && app.classes().isEmpty()) {
                checkClass(program, directory);
            }
        } catch (IOException e) {
            throw new LaunchException("cannot read " + program.target() + " (" + e.getMessage() + ")", e);
        }
    }

    /** The entries of a class path, with {@code folder/*} expanded as {@code java} does it. */
    static List<Path> expand(String classPath, Path directory) throws IOException {
        List<Path> entries = new ArrayList<>();
        for (String text : classPath.split(File.pathSeparator, -1)) {
            Path entry = directory.resolve(text);
            Path folder = entry.resolveSibling("");
            if (entry.endsWith("*") && Files.isDirectory(folder) && Files.isReadable(folder)) {
                try (DirectoryStream<Path> jars = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
                    jars.forEach(entries::add);
                }
            } else {
                entries.add(entry);
            }
        }
        return entries;
    }

    static void checkFile(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new LaunchException("there is no file " + file);
        }
    }

    private static void checkJar(Program program, Path directory) throws IOException {
        String file = program.target();
        checkFile(directory.resolve(file));
        if (program.mainClassOfJar(directory) == null) {
            throw new LaunchException(file + " has no Main-Class in its manifest; use -cp " + file + " CLASS");
        }
    }

    /** Reads the JDK's file of its release. A {@code java} without one, such as a script, passes. */
    private static void checkVersion(Path java) {
        Properties release = new Properties();
        try (Reader file = Files.newBufferedReader(java.toRealPath().resolveSibling("../release"))) {
            release.load(file);
        } catch (IOException unknown) {
            return;
        }
        Matcher version = VERSION.matcher(release.getProperty("JAVA_VERSION", ""));
        if (version.lookingAt() && Integer.parseInt(version.group(1)) < ScriptAgent.OLDEST_JAVA) {
            throw new LaunchException(java + " is Java " + version.group(1) + ", but jmpi needs Java "
                    + ScriptAgent.OLDEST_JAVA + " or later; write just java to use jmpirun's own");
        }
    }

    private static void checkClass(Program program, Path directory) throws IOException {
        if (program.jvmOptions().stream().noneMatch(JvmOptions::extendsClassSearch) && !hasClass(program, directory)) {
            throw new LaunchException("there is no class " + program.target() + " on the class path '"
                    + program.classPath() + "'; " + cure(program.target(), expand(program.classPath(), directory)));
        }
    }

    /** Whether the main class is on the program's class path, or among jmpi's own. */
    static boolean hasClass(Program program, Path directory) {
        String file = program.target().replace('.', '/') + ".class";
        try {
            List<Path> entries = expand(program.classPath(), directory);
            URL[] urls = new URL[entries.size()];
            for (int i = 0; i < urls.length; i++) {
                urls[i] = entries.get(i).toUri().toURL();
            }
            try (URLClassLoader loader = new URLClassLoader(urls, ProgramCheck.class.getClassLoader())) {
                return loader.findResource(file) != null || loader.getResource(file) != null;
            }
        } catch (IOException e) {
            throw new LaunchException("cannot read the class path '" + program.classPath() + "' (" + e + ")", e);
        }
    }

    private static String cure(String target, List<Path> classPath) {
        if (target.endsWith(".jar")) {
            return "to run a jar, write -jar " + target;
        }
        if (target.endsWith(".class")) {
            return "name the class without .class";
        }
        for (Path entry : classPath) {
            if (!Files.exists(entry)) {
                return entry.toAbsolutePath() + " does not exist";
            }
        }
        return "give the class's full name and its jar or folder with -cp, or the path of a program that is not Java";
    }
}
