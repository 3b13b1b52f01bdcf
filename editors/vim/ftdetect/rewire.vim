autocmd BufRead,BufNewFile *.rw setfiletype rewire
