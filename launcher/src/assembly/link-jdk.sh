#!/bin/sh
# link-jdk.sh JDK FOLDER: makes in FOLDER the trimmed copy of a JDK that one of the distribution archives holds.
set -eu
jdk=$1 folder=$2

# All of Java SE, with the services that programs expect of it: character sets, locales, DNS, Kerberos and zip files.
platform=java.se,jdk.charsets,jdk.crypto.cryptoki,jdk.localedata,jdk.naming.dns,jdk.security.auth,jdk.security.jgss,jdk.zipfs
libraries=jdk.httpserver,jdk.incubator.vector,jdk.net,jdk.nio.mapmode,jdk.unsupported
# javac and jar; the debugger's agent and jdb; jcmd, jstack, flight recordings and JMX.
tools=jdk.compiler,jdk.jartool,jdk.jdi,jdk.jdwp.agent,jdk.jcmd,jdk.jfr,jdk.management.agent,jdk.management.jfr

umask 022
rm -rf "$folder"
# The classes keep their line numbers, for stack traces, and stay uncompressed, so that they load quickly.
# jlink's output depends on the order of Set.of, which differs from run to run (JDK-8392531). A JVM that records an AOT
# configuration has a fixed order, so this one records a file that is never used.
"$jdk/bin/jlink" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -J-XX:AOTMode=record -J-XX:AOTConfiguration="$folder.aot" \
    -J-Xlog:aot=off --add-modules "$platform,$libraries,$tools" --no-header-files --no-man-pages --output "$folder"
rm -f "$folder.aot"
# jmpi's class archives extend this one. jlink's option would also make three for settings that ranks seldom have.
"$folder/bin/java" -Xshare:dump -Xmx128m >/dev/null

# jlink has put each module's licences in legal. These files add who built the JDK, and from which sources.
cp "$jdk/release" "$folder/legal/release"
[ ! -f "$jdk/NOTICE" ] || cp "$jdk/NOTICE" "$folder/legal"
# Debian's JDK keeps its own licence outside its modules.
[ ! -f "$jdk/docs/copyright" ] || cp "$jdk/docs/copyright" /usr/share/common-licenses/GPL-2 "$folder/legal"
chmod -R u+w,go+rX "$folder"
