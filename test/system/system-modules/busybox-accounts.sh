#!/bin/sh
# Stands in for BusyBox's account programs, by the name it is called, as far as the tests use them.
set -eu
program=${0##*/}
field() { grep "^$1:" "/etc/$2" | cut -d : -f "$3"; }

case $program:$# in
  addgroup:2) case $1 in -*) ;; *) exec sed -i "/^$2:/ { s/\$/,$1/; s/:,/:/; }" /etc/group ;; esac ;;
  delgroup:2) exec sed -i -E "/^$2:/ { s/([:,])$1(,|\$)/\\1/; s/,\$//; }" /etc/group ;;
  delgroup:1) exec sed -i "/^$1:/d" /etc/group ;;
  deluser:2)
    [ "$1" = --remove-home ]
    rm -r "$(field "$2" passwd 6)"
    exec sed -i "/^$2:/d" /etc/passwd /etc/shadow
    ;;
  chpasswd:1)
    [ "$1" = -e ]
    IFS=: read -r name hash
    exec sed -i "s|^$name:[^:]*|$name:$hash|" /etc/shadow
    ;;
esac

g='' u='' G='' h=''
while getopts DSg:u:G:h: option; do
  [ "$option" != '?' ]
  eval "$option=\${OPTARG-}"
done
shift $((OPTIND - 1))
case $program in
  addgroup) echo "$1:x:${g:-101}:" >>/etc/group ;;
  adduser)
    gid=$(field "$G" group 3)
    echo "$1:x:$u:$gid:$g:$h:/bin/sh" >>/etc/passwd
    echo "$1:!:1:0:99999:7:::" >>/etc/shadow
    mkdir "$h"
    chown "$u:$gid" "$h"
    ;;
  *) exit 1 ;;
esac
